import { ChatEngine } from "./generate-engine.js";
import { serve } from "./serve.js";

serve(new ChatEngine());
