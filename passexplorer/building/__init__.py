"""Really builds a project and runs its program, without writing in the user's tree."""
