"""Views: directories of classes over one collection, and the filing of images in them."""
