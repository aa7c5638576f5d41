// Serves each data/<name>.geojson of the working directory as a feature service, on the port given.
const Koop = require('@koopjs/koop-core');
const files = require('@koopjs/provider-file-geojson');

const koop = new Koop({ logLevel: 'error' });
koop.register(files, { dataDir: './data' });
koop.server.listen(Number(process.argv[2]), '127.0.0.1');
