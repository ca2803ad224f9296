<template>
  <main class="panel">
    <slot />
  </main>
</template>

<style scoped>
.panel {
  max-width: 40rem;
  margin: 2rem auto;
}
</style>
