# A server on PostgreSQL, whose trials run on Dask workers.
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16)    # and keep it
#   docker compose -f docker/compose.cluster.yaml up -d --scale worker=4
name: halfstep-cluster

x-halfstep: &halfstep
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      EXTRAS: dask,postgres
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  halfstep:
    <<: *halfstep
    command: [halfstep, serve, --host, 0.0.0.0, --cluster, "tcp://scheduler:8786"]
    ports:
      - 127.0.0.1:8000:8000
    environment:
      HALFSTEP_TOKEN:
      HALFSTEP_DATABASE_URL: postgresql://halfstep@postgres/halfstep
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - state:/data
    networks: [default, database, cluster]
    depends_on:
      postgres: { condition: service_healthy }
      scheduler: { condition: service_healthy }

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: halfstep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, halfstep]
      interval: 5s
      start_period: 60s

  scheduler:
    <<: *halfstep
    command: [dask, scheduler, --port, "8786", --no-dashboard]
    networks: [cluster]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8786))"]
      interval: 5s
      start_period: 60s

  worker:
    <<: *halfstep
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --no-dashboard]
    networks: [cluster]
    deploy:
      replicas: 2
    healthcheck:
      disable: true
    depends_on:
      scheduler: { condition: service_healthy }

# Whoever reaches Dask can run code on its workers, so it has a closed network, apart from the data.
networks:
  cluster: { internal: true }
  database: { internal: true }

volumes:
  state:
  postgres:
