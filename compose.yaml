# Elasticsearch on loopback, for trying picdex and running its store tests against the real server.
# UNTESTED: it was written without Docker or Elasticsearch to hand. It has no login, so it is not for production.
#
#   docker compose up --wait
#   uv run picdex serve examples/gallery --store http://127.0.0.1:9200/gallery
#   PICDEX_TEST_URL=http://127.0.0.1:9200 uv run pytest tests/search_api/stores tests/search_api/search
#   docker compose down --volumes
#
# For Elasticsearch 8, set ELASTICSEARCH_VERSION=8.19.0 and use `uv run --with 'elasticsearch<9' ...`.
services:
  elasticsearch:
    image: elasticsearch:${ELASTICSEARCH_VERSION:-9.1.0}
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports:
      - 127.0.0.1:9200:9200
    volumes:
      - data:/usr/share/elasticsearch/data
    healthcheck:
      test: ["CMD", "curl", "--fail", "--silent", "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow"]
      interval: 5s
      timeout: 40s
      retries: 30

volumes:
  data:
