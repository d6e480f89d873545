"""The embedded store and the Elasticsearch store."""
