# A site's own image: weir and the site's files, with no secret.
ARG WEIR_IMAGE=weir:local
FROM ${WEIR_IMAGE}
COPY . /site/
# A site with a mistake makes no image.
RUN ["/usr/bin/weir", "validate"]
