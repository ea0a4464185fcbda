import { Engine } from "./engine.js";
import { serve } from "./serve.js";

serve(new Engine());
