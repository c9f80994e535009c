"""What a reader wants of a page: its title, its other declarations and its main content as Markdown."""
