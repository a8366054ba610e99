"""The widgets. They show nothing that Python cannot give without them."""
