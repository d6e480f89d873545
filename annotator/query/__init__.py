"""The light part of the word model, which turns a query into concepts. May import `text`."""
