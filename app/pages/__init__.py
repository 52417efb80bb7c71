"""What the console's and the gallery's pages share: view models, rendering and formatting."""
