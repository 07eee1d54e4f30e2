FROM python:3.11-slim AS build
RUN python -m venv /opt/venv
WORKDIR /src
COPY pyproject.toml README.md requirements.lock ./
COPY notifier notifier
COPY workers workers
# As constraints, the pins apply and the test tools among them stay out.
RUN /opt/venv/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.11-slim
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    NOTIFIER_DATA_DIR=/data
WORKDIR /app
# Editors replace a file when they save it, which cuts off a mount of the file itself. So its
# folder is mounted at /project. While the link dangles, there is simply no follows file.
RUN ln -s /project/follows.toml follows.toml
RUN useradd --uid 10001 --create-home notifier && install -d -o notifier -m 700 /data
USER 10001
VOLUME /data
EXPOSE 8000
CMD ["notifier", "run", "--host", "0.0.0.0"]
