<script setup>
import { featured, prose } from "~/catalogue.js";
const { data } = await useAsyncData(featured);
</script>

<template><h1>This week</h1><p>{{ prose("home", 4) }}</p><Cards :items="data" /></template>
