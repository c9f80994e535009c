"""The programs that jsgate runs a page's scripts in, and the proxy that guards their connections."""
