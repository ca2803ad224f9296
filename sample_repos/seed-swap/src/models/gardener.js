const mongoose = require("mongoose");

const gardenerSchema = new mongoose.Schema({
  name: { type: String, required: true },
  key: { type: String, required: true, unique: true },
  town: String,
});

gardenerSchema.statics.findByKey = async function (key) {
  return this.findOne({ key });
};

module.exports = mongoose.model("Gardener", gardenerSchema);
