"""Programs: loading them, mending pasted IR, and editing the user's source files."""
