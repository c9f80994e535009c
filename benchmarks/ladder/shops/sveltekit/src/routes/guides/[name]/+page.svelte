<script>
  let { data } = $props();
</script>

<article>
  <h1>{data.name}</h1>
  {#each data.paragraphs as paragraph}<p>{paragraph}</p>{/each}
</article>
