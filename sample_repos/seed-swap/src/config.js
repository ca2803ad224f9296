const Joi = require("joi");

const settingsSchema = Joi.object({
  PORT: Joi.number().default(3000),
  MONGODB_URL: Joi.string().default("mongodb://127.0.0.1/seed-swap"),
}).unknown();

const { value: settings, error } = settingsSchema.validate(process.env);
if (error) throw error;

module.exports = { port: settings.PORT, databaseUrl: settings.MONGODB_URL };
