<script>
  import Cards from "$lib/Cards.svelte";
  let { data } = $props();
</script>

<h1>Tools for house and garden</h1>
<p>{data.introduction}</p>
<h2>This week</h2>
{#await data.featured then items}<Cards {items} />{/await}
