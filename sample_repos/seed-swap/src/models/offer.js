const mongoose = require("mongoose");

const offerSchema = new mongoose.Schema(
  {
    variety: { type: String, required: true },
    packets: { type: Number, required: true, min: 0 },
    season: { type: String, enum: ["spring", "autumn"], default: "spring" },
    owner: { type: mongoose.Schema.Types.ObjectId, ref: "Gardener", required: true },
    claims: [{ gardener: mongoose.Schema.Types.ObjectId, packets: Number }],
  },
  { timestamps: true },
);

offerSchema.methods.canSpare = function (packets) {
  return packets > 0 && packets <= this.packets;
};

module.exports = mongoose.model("Offer", offerSchema);
