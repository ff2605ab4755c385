FROM python:3.14-slim

RUN --mount=type=bind,target=/source pip install --no-cache-dir '/source[cluster]' \
    && useradd --uid 10001 --home-dir /data surefix \
    && install --directory --owner surefix --mode 700 /data

USER 10001
# Compiled kernels are kept with the data, so that only the first start compiles them.
ENV SUREFIX_DATA=/data SUREFIX_HOST=0.0.0.0 NUMBA_CACHE_DIR=/data/.cache/numba
VOLUME /data
EXPOSE 8000

HEALTHCHECK --interval=15s --start-period=2m CMD ["surefix", "serve", "--check"]
ENTRYPOINT ["surefix"]
CMD ["serve"]
