<script>
  import Cards from "$lib/Cards.svelte";
  let { data } = $props();
</script>

<h1>For the {data.department}</h1>
<p>{data.introduction}</p>
<section>
  {#await data.listing then { items, pages }}
    <Cards {items} />
    {#each pages as number}<a href="?page={number}">Page {number}</a>{" "}{/each}
  {/await}
</section>
