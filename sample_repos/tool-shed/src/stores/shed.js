import { defineStore } from "pinia";
import { dueAfter } from "@/lib/dates";

export const useShed = defineStore("shed", {
  state: () => ({
    tools: [],
    loans: [],
    notice: null,
  }),
  getters: {
    free: (state) => state.tools.filter((tool) => !state.loans.some((loan) => loan.toolId === tool.id)),
  },
  actions: {
    add(name, owner) {
      this.tools.push({ id: this.tools.length + 1, name, owner });
    },
    lend(toolId, borrower, days) {
      this.loans.push({ toolId, borrower, due: dueAfter(days) });
      this.notice = { text: `${borrower} has it for ${days} days.`, tone: "info" };
    },
    giveBack(toolId) {
      this.loans = this.loans.filter((loan) => loan.toolId !== toolId);
      this.notice = null;
    },
  },
});
