"""`px.project`: the time, the bytes and the remarks of every file in a build."""
