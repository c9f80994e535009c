<script>
  let { data, children } = $props();
</script>

<header>
  <nav>
    <a href="/">Kestrel Supplies</a>
    {#each data.departments as name}<a href="/shop/{name}">{name}</a>{" "}{/each}
  </nav>
</header>
<main>{@render children()}</main>
<footer>{#each data.guides as name}<a href="/guides/{name}">{name}</a>{" "}{/each}</footer>
