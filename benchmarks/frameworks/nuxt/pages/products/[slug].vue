<script setup>
import { findProduct, prose, reviews } from "~/catalogue.js";
const { slug } = useRoute().params;
const { data } = await useAsyncData(() => reviews(slug));
</script>

<template>
  <h1>{{ findProduct(slug).name }}</h1>
  <p>{{ prose(slug, 6) }}</p>
  <h2>Reviews</h2>
  <ClientOnly><blockquote v-for="review in data">{{ review }}</blockquote></ClientOnly>
</template>
