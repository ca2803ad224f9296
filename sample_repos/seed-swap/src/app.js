const express = require("express");
const offers = require("./controllers/offers");
const { answerError, signedIn } = require("./middleware");

const app = express();
app.use(express.json());
app.get("/offers", offers.list);
app.post("/offers", signedIn, offers.create);
app.post("/offers/:offerId/claim", signedIn, offers.claim);
app.use(answerError);

module.exports = app;
