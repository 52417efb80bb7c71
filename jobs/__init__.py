"""The work that workers do in the background, and the workers themselves."""
