# From the repository's root: docker build -f docker/Dockerfile -t halfstep .
FROM python:3.11-slim AS build
# Such as "dask,postgres".
ARG EXTRAS=""
WORKDIR /source
COPY . .
RUN python -m venv --without-pip /opt/halfstep \
    && pip --python /opt/halfstep/bin/python install --no-cache-dir -c constraints.txt ".${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home halfstep && install -d -m 700 -o halfstep -g halfstep /data
COPY --from=build /opt/halfstep /opt/halfstep
ENV PATH=/opt/halfstep/bin:$PATH HALFSTEP_HOME=/data
USER 10001
WORKDIR /home/halfstep
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
CMD ["halfstep", "serve", "--host", "0.0.0.0"]
