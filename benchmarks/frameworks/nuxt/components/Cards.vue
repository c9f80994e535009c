<script setup>
defineProps(["items"]);
</script>

<template>
  <ul>
    <li v-for="{ slug, name, teaser } in items"><NuxtLink :to="`/products/${slug}`">{{ name }}</NuxtLink><p>{{ teaser }}</p></li>
  </ul>
</template>
