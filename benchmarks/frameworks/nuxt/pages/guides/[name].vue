<script setup>
import { prose } from "~/catalogue.js";
const { name } = useRoute().params;
</script>

<template><h1>{{ name }}</h1><p>{{ prose(name, 12) }}</p></template>
