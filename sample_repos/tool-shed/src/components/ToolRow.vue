<script setup>
import { describeDue } from "@/lib/dates";

const props = defineProps({
  tool: { type: Object, required: true },
  loan: Object,
});
const emit = defineEmits(["borrow", "give-back"]);

function giveBack() {
  emit("give-back", props.tool.id);
}
</script>

<template>
  <li>
    {{ tool.name }}, from {{ tool.owner }}
    <template v-if="loan">
      <em>{{ loan.borrower }}, {{ describeDue(loan.due) }}</em>
      <button class="back" @click="giveBack">Give back</button>
    </template>
    <button v-else class="borrow" @click="emit('borrow', tool)">Borrow</button>
  </li>
</template>
