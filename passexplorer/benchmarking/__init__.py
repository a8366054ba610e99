"""`px.benchmark`: times real machine code, and says how sure each ratio is."""
