"""The public names for launching Chromium as jsgate does. They live in `jsgate.web.browser.launch`."""

from jsgate.web.browser.launch import has_browser, launch_options

__all__ = ["has_browser", "launch_options"]
