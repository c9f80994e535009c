<script>
  let { slug } = $props();
  let offer = $state(null);
  $effect(() => {
    fetch(`/api/offer?slug=${slug}`).then(async (response) => (offer = await response.json()));
  });
</script>

<p class="offer">{#if offer}{offer.price}, {offer.stock}{/if}</p>
