# One server on SQLite.
#   docker compose -f docker/compose.yaml up -d
#   docker compose -f docker/compose.yaml exec halfstep halfstep token --link
name: halfstep

services:
  halfstep:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    init: true
    restart: unless-stopped
    ports:
      - 127.0.0.1:8000:8000
    environment:
      # Optional: without it, a token is made at the first start.
      - HALFSTEP_TOKEN
    volumes:
      - state:/data
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  state:
