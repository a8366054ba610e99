"""The Explorer and its parts. They show nothing that Python cannot give without them."""
