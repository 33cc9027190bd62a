# From the repository's root: docker build -f deploy/Dockerfile -t gpu-triage .
FROM python:3.11-slim AS build
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PATH=/opt/venv/bin:$PATH HF_HOME=/opt/models PIP_NO_CACHE_DIR=1
RUN python -m venv /opt/venv && pip install torch==2.13.0 ${TORCH_INDEX:+--index-url "$TORCH_INDEX"}
COPY . /source
RUN pip install /source \
    && gpu-triage prepare \
    && chmod -R a+rX /opt/models

FROM python:3.11-slim
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home triage && install -d -o triage -m 700 /data
COPY --from=build /opt /opt
ENV PATH=/opt/venv/bin:$PATH HF_HOME=/opt/models HOME=/tmp GPU_TRIAGE_DATA=/data
USER 10001
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/healthz')"]
ENTRYPOINT ["gpu-triage"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8080"]
