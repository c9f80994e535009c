<script>
  import Offer from "$lib/Offer.svelte";
  let { data } = $props();
</script>

<article>
  <h1>{data.name}</h1>
  <Offer slug={data.slug} />
  <p>{data.description}</p>
  <h2>Reviews</h2>
  {#await data.reviews then reviews}
    {#each reviews as review}<blockquote>{review}</blockquote>{/each}
  {/await}
</article>
