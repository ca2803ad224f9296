const mongoose = require("mongoose");
const app = require("./app");
const config = require("./config");

mongoose.connect(config.databaseUrl).then(() => app.listen(config.port, "127.0.0.1"));
