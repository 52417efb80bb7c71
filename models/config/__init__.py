"""The backend's settings, and the URLs that follow from them."""
