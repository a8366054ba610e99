"""The viewer's protocol, its answers, and its JavaScript, for a widget and for an exported page."""
