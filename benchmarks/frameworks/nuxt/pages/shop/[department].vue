<script setup>
import { listing, prose } from "~/catalogue.js";
const { department } = useRoute().params;
const { data } = useAsyncData(() => listing(department, 1), { server: false });
</script>

<template><h1>For the {{ department }}</h1><p>{{ prose(department, 6) }}</p><Cards v-if="data" :items="data.items" /></template>
