<script>
export default {
  props: ["tool", "longest"],
  emits: ["lend"],
  data() {
    return { borrower: "", days: 7, problems: [] };
  },
  methods: {
    submit() {
      this.problems = [];
      if (!this.borrower.trim()) this.problems.push("Say who borrows it.");
      if (this.days > this.longest) this.problems.push(`A loan lasts at most ${this.longest} days.`);
      if (!this.problems.length) this.$emit("lend", this.borrower.trim(), this.days);
    },
  },
};
</script>

<template>
  <form class="lend" @submit.prevent="submit">
    <h2>Borrow the {{ tool.name }}</h2>
    <input v-model="borrower" placeholder="Your name" />
    <input v-model.number="days" type="number" min="1" />
    <p v-for="problem in problems" :key="problem" class="problem">{{ problem }}</p>
    <button>Borrow</button>
  </form>
</template>
