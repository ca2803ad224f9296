<script setup>
import { computed, ref } from "vue";
import AddTool from "@/components/AddTool.vue";
import LendForm from "@/components/LendForm.vue";
import ShedPanel from "@/components/ShedPanel.vue";
import ToolRow from "@/components/ToolRow.vue";
import { useShed } from "@/stores/shed";

const shed = useShed();
const chosen = ref(null);
const summary = computed(() => `${shed.free.length} of ${shed.tools.length} in the shed`);

function loanOf(tool) {
  return shed.loans.find((loan) => loan.toolId === tool.id);
}

function lend(borrower, days) {
  if (chosen.value) shed.lend(chosen.value.id, borrower, days);
  chosen.value = null;
}
</script>

<template>
  <ShedPanel>
    <h1>{{ summary }}</h1>
    <p v-if="shed.notice" :class="shed.notice.tone">{{ shed.notice.text }}</p>
    <ul>
      <ToolRow
        v-for="tool in shed.tools"
        :key="tool.id"
        :tool="tool"
        :loan="loanOf(tool)"
        @borrow="chosen = $event"
        @give-back="shed.giveBack"
      />
    </ul>
    <LendForm v-if="chosen" :tool="chosen" :longest="14" @lend="lend" />
    <AddTool @add="shed.add" />
  </ShedPanel>
</template>
