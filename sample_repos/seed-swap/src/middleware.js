const Gardener = require("./models/gardener");
const Refusal = require("./refusal");

const guarded = (handler) => (req, res, next) => {
  Promise.resolve(handler(req, res, next)).catch(next);
};

const signedIn = guarded(async (req, res, next) => {
  const key = req.get("x-gardener-key");
  const gardener = key && (await Gardener.findByKey(key));
  if (!gardener) throw new Refusal(401, "Sign in first");
  req.gardener = gardener;
  next();
});

function answerError(error, req, res, next) {
  if (res.headersSent) return next(error);
  res.status(error instanceof Refusal ? error.status : 500).json({ error: error.message });
}

module.exports = { guarded, signedIn, answerError };
