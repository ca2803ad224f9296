<script setup>
import { ref } from "vue";

const emit = defineEmits(["add"]);
const name = ref("");
const owner = ref("");
const first = ref(null);

function submit() {
  emit("add", name.value, owner.value);
  name.value = "";
  first.value?.focus();
}
</script>

<template>
  <form class="add" @submit.prevent="submit">
    <input ref="first" v-model="name" placeholder="Tool" required />
    <input v-model="owner" placeholder="Owner" required />
    <button>Add</button>
  </form>
</template>
