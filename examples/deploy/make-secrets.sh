#!/bin/sh
# Writes random secrets for compose.yaml into ./secrets, which must not exist yet.
set -eu
random() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }

# Each container reads them as another user, so it is the folder that keeps others out.
mkdir -m 700 secrets
cd secrets
umask 022
rabbitmq=$(random) postgres=$(random)
printf 'default_user = weir\ndefault_pass = %s\n' "$rabbitmq" >rabbitmq_user
echo "amqp://weir:$rabbitmq@rabbitmq" >broker_url
echo "$postgres" >postgres_password
echo "postgres://weir:$postgres@postgres/weir?sslmode=disable" >store_url
echo "admin:operator:$(random)" >console_tokens
random >head_end_token
