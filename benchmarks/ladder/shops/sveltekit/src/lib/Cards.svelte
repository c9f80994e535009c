<script>
  import Offer from "./Offer.svelte";
  let { items } = $props();
</script>

<ul>
  {#each items as { slug, name, teaser } (slug)}
    <li><h3><a href="/products/{slug}">{name}</a></h3><p>{teaser}</p><Offer {slug} /></li>
  {/each}
</ul>
