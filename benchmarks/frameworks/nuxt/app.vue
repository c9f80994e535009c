<script setup>
import { departments, guides } from "~/catalogue.js";
useHead({ title: "Linnet Goods", htmlAttrs: { lang: "en" } });
</script>

<template>
  <nav><NuxtLink v-for="name in departments" :to="`/shop/${name}`">{{ name }}</NuxtLink></nav>
  <main><NuxtPage /></main>
  <footer><NuxtLink v-for="name in guides" :to="`/guides/${name}`">{{ name }}</NuxtLink></footer>
</template>
